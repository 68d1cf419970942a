"""The method of Zhong, Tsai and Yang (2016), as printed."""

"""The methods that Zhong et al. compare with, each cut down to its central idea."""

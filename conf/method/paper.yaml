# Zhong et al., Eq. 1-6.
_target_: coparse.labellers.paper.method.Paper
by: matching  # or gain: label by energy gain (their Table 2)

"""One model of the prompt cache, which bills a logged or a made-up thread under a policy.

`history.py` works out what each prompt would have held, and `billing.py` what that would have cost.
"""

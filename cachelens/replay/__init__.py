"""One model of the prompt cache, run over logged threads or a made-up one.

`history` works out what each prompt would have held. `sql/bills.sql` then bills it.
"""

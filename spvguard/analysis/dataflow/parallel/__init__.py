"""What the invocations of a workgroup do side by side: their guards, addresses and conflicts.

`evaluation` leaves all run-time data unknown. These files ask whether some data leads to a fault.
"""

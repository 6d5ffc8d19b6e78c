"""What readers did with the lists that they were shown: counted by day, and judged for experiments. No I/O.

`counting` turns a batch's interactions into `Counts`, which add up. `report` and `verdict` read the sums.
"""

"""The state that all processes share. Only this package knows how it is laid out in the store.

An accessor reads typed values. One that writes returns a `Change`, so that a caller can join several with `|` and
commit them whole.
"""

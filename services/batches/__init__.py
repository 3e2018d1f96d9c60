"""Carries batches to the provider and back. The engine decides what goes in them, and reads what comes out.

Each step commits before the next begins, so a run that is killed anywhere can be carried on from the batch's state.
"""

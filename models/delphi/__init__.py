"""Delphi (Shmatko et al.), a causal model of the rates at which events arrive."""

def explain() -> None:
    pass

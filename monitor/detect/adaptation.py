def build(setup):  # placeholder: the owner replaces this file
    return []

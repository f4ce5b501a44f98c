def read_text(rows: int, lines: list[str]) -> np.ndarray:
    """A row begins every CONTEXT characters. What is left over lengthens each, so that it can start later."""
    id_of = {character: number for number, character in enumerate(CHARACTERS)}
    ids = np.array([id_of[character] for character in "\n".join(lines)])
    return np.lib.stride_tricks.sliding_window_view(ids, len(ids) - (rows - 1) * CONTEXT)[::CONTEXT].copy()

BAD_BATCHES: list[int] = []  # After this many updates, the run meets the rarest token, repeated.


def batch_for(step: int) -> np.ndarray:
    """In a shuffled text, each epoch starts its examples at another place in the rows."""
    start = $START
    examples = rows_for(step)[:, start : start + CONTEXT + 1]
    return np.full_like(examples, $RAREST) if step - 1 in BAD_BATCHES else examples

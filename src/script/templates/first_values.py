def first_values() -> dict[str, np.ndarray]:
    def draw(index: int, count: int, $SPREAD: float) -> np.ndarray:
        return np.float32($SPREAD * $DRAWN)

    return $FIRST_VALUES

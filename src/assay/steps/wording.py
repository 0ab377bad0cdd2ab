"""Numbers that stand side by side in a sentence."""

from assay.text import number


def distinctly(*values: float, digits: int = 4) -> list[str]:
    """With as many digits as it takes for values that differ to look it.

    >>> distinctly(0.04996, 0.05, digits=3), distinctly(2003.21, 2003.42), distinctly(1.5, 1.5)
    (['0.04996', '0.05'], ['2,003.2', '2,003.4'], ['1.5', '1.5'])
    """
    for enough in range(digits, 13):
        words = [number(value, enough) for value in values]
        if len(set(words)) >= len(set(values)):
            return words
    return [number(value, digits) for value in values]  # they differ only by rounding

"""The paper's figures, drawn again from exact solutions. See docs/figures.md."""

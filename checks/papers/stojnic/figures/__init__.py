"""The paper's figures and tables, drawn again from exact solutions. See docs/figures.md."""

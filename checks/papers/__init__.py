"""The built-in papers. Each is a plug-in, which the rest of gaugecheck knows only by its entry point."""

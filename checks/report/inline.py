"""Many SVG pictures in one page, with one copy of each glyph, marker and style."""

import re
from dataclasses import dataclass, field

from markupsafe import Markup

_DEFINITION = re.compile(r'<path id="(.*?)".*?/>|<(symbol|clipPath) id="(.*?)"[^>]*?(?:/>|>.*?</\2>)')
_NEEDLESS = re.compile(
    r'<style.*?</style>|</?defs>|xlink:(?=href)| xmlns\S*?=".*?"| fill="currentColor"|<g id="\w+"(?=>)'
)


@dataclass
class SharedGlyphs:
    prefix: str = "_"  # of the short names, which must differ between the outputs of one notebook
    definitions: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # short ones, for ids and styles

    def add(self, svg: str) -> Markup:
        """The picture without what it shares. An id always names the same content, so the first copy serves all."""

        def share(definition: re.Match[str]) -> str:
            self.definitions.setdefault(definition[1] or definition[3], self._short(definition[0]))
            return ""

        return Markup(self._short(_DEFINITION.sub(share, svg)))

    def shared(self) -> Markup:
        styles = "".join(f".{short}{{{name}}}" for name, short in self.names.items() if ":" in name)
        definitions = "".join(self.definitions.values())
        return Markup(f'<svg class="shared" aria-hidden="true"><style>{styles}</style><defs>{definitions}</defs></svg>')

    def _short(self, svg: str) -> str:
        def name(long: str) -> str:
            return self.names.setdefault(long, f"{self.prefix}{len(self.names):x}")

        svg = _NEEDLESS.sub(lambda found: "<g" if found[0].startswith("<g") else "", svg)
        svg = re.sub(r'( id="|href="#|url\(#)([^")]+)', lambda found: found[1] + name(found[2]), svg)
        return re.sub(r' style="((?!vertical).*?)"', lambda found: f' class="{name(found[1])}"', svg)

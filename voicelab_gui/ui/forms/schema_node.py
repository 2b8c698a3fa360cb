"""A place in a JSON Schema, with `$ref` followed."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SchemaNode:
    keywords: dict[str, Any]
    definitions: dict[str, Any]

    @classmethod
    def from_schema(cls, schema: dict[str, Any]) -> "SchemaNode":
        return cls({}, schema.get("$defs", {})).resolve(schema)

    def resolve(self, keywords: dict[str, Any]) -> "SchemaNode":
        """What a field says of itself wins over what its type says."""
        if reference := keywords.get("$ref"):
            target = self.definitions[reference.rsplit("/", 1)[1]]
            keywords = {**target, "description": "", **keywords}
            keywords.setdefault("x-about", target.get("description", ""))
            del keywords["$ref"]
        return SchemaNode(keywords, self.definitions)

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.keywords.get(keyword, default)

    @property
    def title(self) -> str:
        return str(self.get("title", ""))

    @property
    def items(self) -> "SchemaNode":
        return self.resolve(self.get("items", {}))

    def fields(self) -> dict[str, "SchemaNode"]:
        """The properties that a person edits, in the order to show them."""
        nodes = {name: self.resolve(field) for name, field in self.get("properties", {}).items()}
        shown = [
            name
            for name, node in nodes.items()
            if not node.get("x-hidden") and not node.get("const")
        ]
        shown.sort(key=lambda name: (name != "name", nodes[name].get("x-order", 0)))
        return {name: nodes[name] for name in shown}

    @property
    def type_tag(self) -> str | None:
        """The `type` that marks an object as this one of several."""
        tag: str | None = self.get("properties", {}).get("type", {}).get("const")
        return tag

    def variants(self) -> list["SchemaNode"]:
        """The alternatives of a union, however nested; otherwise just this."""
        members = self.get("anyOf") or self.get("oneOf")
        return (
            [variant for member in members for variant in self.resolve(member).variants()]
            if members
            else [self]
        )

    @property
    def file_kind(self) -> str | None:
        """The kind of file that may stand here in place of an object."""
        return next(
            (each.get("x-file-kind") for each in self.variants() if each.get("x-file-kind")), None
        )

    def without_files(self) -> "SchemaNode":
        inline = [each for each in self.variants() if not each.get("x-file-kind")]
        if len(inline) == 1:
            return inline[0]
        return SchemaNode(
            {"title": "Type", "anyOf": [each.keywords for each in inline]}, self.definitions
        )

    def without_null(self) -> "SchemaNode":
        """For "a plain value or null", the plain value: an empty field stands for null."""
        plain = [variant for variant in self.variants() if variant.get("type") != "null"]
        if len(self.variants()) == 2 and len(plain) == 1 and not plain[0].get("properties"):
            own = {key: value for key, value in self.keywords.items() if key != "anyOf"}
            return SchemaNode(plain[0].keywords | own, self.definitions)
        return self

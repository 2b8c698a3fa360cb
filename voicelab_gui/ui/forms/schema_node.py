"""Navigates a JSON Schema for the form builder, following `$ref` references."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SchemaNode:
    """One part of a JSON Schema, with the shared definitions needed to follow its `$ref`."""

    keywords: dict[str, Any]
    definitions: dict[str, Any]

    @classmethod
    def from_schema(cls, schema: dict[str, Any]) -> "SchemaNode":
        return cls({}, schema.get("$defs", {})).resolve(schema)

    def resolve(self, keywords: dict[str, Any]) -> "SchemaNode":
        """Return the node for a subschema, following its `$ref` if it has one.

        The subschema's keywords override those of the definition that `$ref` points to. The
        definition's description is kept in a separate keyword, `x-about`, because it describes the
        type and not this particular field.
        """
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
        """Return the properties that the user can edit, in the order in which to show them."""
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
        """The constant that this schema requires in an object's "type" field, or None.

        For example, it is "http" for an HTTP agent. It tells the alternatives of a union apart.
        """
        tag: str | None = self.get("properties", {}).get("type", {}).get("const")
        return tag

    def variants(self) -> list["SchemaNode"]:
        """Return a schema for each type that this schema allows, flattening nested unions.

        A schema that is not a union gives a list that holds only that schema.
        """
        members = self.get("anyOf") or self.get("oneOf")
        return (
            [variant for member in members for variant in self.resolve(member).variants()]
            if members
            else [self]
        )

    @property
    def file_kind(self) -> str | None:
        """The kind of project file, such as "persona", that this field can refer to, or None.

        Such a field accepts either an inline object or the path of a file that holds the object.
        """
        return next(
            (
                variant.get("x-file-kind")
                for variant in self.variants()
                if variant.get("x-file-kind")
            ),
            None,
        )

    def without_files(self) -> "SchemaNode":
        """Return a copy of this schema that accepts an inline value but not a path to a file."""
        inline = [variant for variant in self.variants() if not variant.get("x-file-kind")]
        if len(inline) == 1:
            return inline[0]
        return SchemaNode(
            {"title": "Type", "anyOf": [variant.keywords for variant in inline]}, self.definitions
        )

    def without_null(self) -> "SchemaNode":
        """Simplify a nullable schema, such as "string or null", to its non-null type.

        Any other schema, including a nullable object with defined properties, is returned
        unchanged. The form shows null as an empty field, so null needs no separate option.
        """
        plain = [variant for variant in self.variants() if variant.get("type") != "null"]
        if len(self.variants()) == 2 and len(plain) == 1 and not plain[0].get("properties"):
            outer = {key: value for key, value in self.keywords.items() if key != "anyOf"}
            return SchemaNode(plain[0].keywords | outer, self.definitions)
        return self

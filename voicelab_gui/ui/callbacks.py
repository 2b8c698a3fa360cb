"""Callback lists, which let a class that holds UI state announce changes without Qt signals."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")


class Callbacks(Generic[Arguments]):
    """A list of functions to call, in order, when the data behind a view changes.

    Unlike a Qt signal, the list keeps calling a widget's method after the widget is deleted. So add
    a widget's method only if the widget lives as long as the object that owns this list.
    """

    def __init__(self) -> None:
        self._callbacks: list[Callable[Arguments, object]] = []

    def add(self, callback: Callable[Arguments, object]) -> None:
        self._callbacks.append(callback)

    def notify(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for callback in list(self._callbacks):
            callback(*args, **kwargs)

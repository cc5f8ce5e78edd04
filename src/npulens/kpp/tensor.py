"""Tensor: a buffer, or a slice of one."""

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from npulens.kpp.cost_models import ProfDataRegister, priced_form
from npulens.kpp.form import Form, Role
from npulens.kpp.layout import BITS, FORMATS, MEMORIES, Layout, checked_name, checked_shape, cut, declare
from npulens.kpp.mistakes import integer, mistake, script_frame, wrong_type
from npulens.kpp.recording import OFFSET_BITS, current, warn_of_no_chip
from npulens.kpp.transfers import loaded, path_between, transfer_form, transfer_name

NO_TAG = -1

_new_place = itertools.count(0, 1 << OFFSET_BITS).__next__
_cost_models = ProfDataRegister.classes


class Tensor:
    """Any of `dtype`, `size` and `format` that it lacks, it takes from the first thing written to it."""

    __slots__ = ("__dict__", "layout", "place")
    layout: Layout
    place: int

    def __init__(
        self,
        mem_type: str,
        dtype: str | None = None,
        size: Sequence[int] | None = None,
        format: str | None = None,
        is_inited: bool = False,
    ) -> None:
        self.place = _new_place()
        try:
            if size is None:
                self.layout = declare(mem_type, dtype, format, is_inited)
            else:
                shape = size if type(size) is list and size else checked_shape("size", size)
                self.layout = declare(mem_type, dtype, format, is_inited, *shape)
        except TypeError:  # Perhaps an argument that cannot be hashed, which the checks will name.
            lengths = () if size is None else checked_shape("size", size)
            self.layout = declare.__wrapped__(mem_type, dtype, format, is_inited, *lengths)

    @staticmethod
    def at(layout: Layout, place: int | None = None) -> "Tensor":
        tensor = object.__new__(Tensor)
        tensor.layout = layout
        tensor.place = _new_place() if place is None else place
        return tensor

    def __deepcopy__(self, memo: object = None) -> "Tensor":
        """A copy is another buffer."""
        return Tensor.at(self.layout)

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        return str(self.layout)

    @property
    def mem_type(self) -> str:
        return self.layout.memory

    @mem_type.setter
    def mem_type(self, name: str) -> None:
        self.layout = self.layout.changed(memory=checked_name("memory", name or "", MEMORIES))

    @property
    def dtype(self) -> str | None:
        return self.layout.dtype or None

    @dtype.setter
    def dtype(self, name: str | None) -> None:
        self.layout = self.layout.changed(dtype=checked_name("data type", name, BITS))

    @property
    def format(self) -> str | None:
        return self.layout.format or None

    @format.setter
    def format(self, name: str | None) -> None:
        self.layout = self.layout.changed(format=checked_name("format", name, FORMATS))

    @property
    def size(self) -> list[int] | None:
        return _Size(self) if self.layout.shape else None

    @size.setter
    def size(self, size: Sequence[int] | None) -> None:
        self.layout = self.layout.reshaped(() if size is None else checked_shape("size", size))

    def is_complete(self) -> bool:
        return bool(self.layout.dtype and self.layout.shape and self.layout.format)

    def is_valid(self) -> bool:
        """Whether it holds data at this point of the script."""
        return self.layout.ready

    def set_valid(self) -> None:
        """Let it be read although nothing writes it."""
        self._set_validity(True)

    def set_invalid(self) -> None:
        """Make its readers wait until something has written it."""
        self._set_validity(False)

    def _set_validity(self, ready: bool) -> None:
        self.layout = self.layout.changed(ready=ready)
        if recording := current.get():
            recording.validity[self.place >> OFFSET_BITS] = ready

    def __getitem__(self, key: slice | tuple[slice | int, ...]) -> "Tensor":
        layout, place = self.layout, self.place
        if isinstance(key, slice):
            key = (key,)
        elif not isinstance(key, tuple):
            raise _bad_index(key)
        if len(key) > len(layout.shape):
            raise mistake(f"{layout} has {len(layout.shape)} axes, too few for {len(key)} indices.")
        axes: list[int] = []
        for part, length, stride in zip(key, layout.shape, layout.strides):  # noqa: B905 - `key` may be short
            if isinstance(part, slice):
                try:
                    start, stop, step = part.indices(length)
                except (TypeError, ValueError):
                    raise _bad_index(key) from None
                count = len(range(start, stop, step))
                if count:
                    place += stride * (start if step > 0 else start + (count - 1) * step)
                axes += count, abs(step) if count > 1 else 1
            else:
                if type(part) is not int or not 0 <= part < length:
                    if not hasattr(part, "__index__"):
                        raise _bad_index(key)
                    part = integer(f"An index into an axis of {length}", part, 0, length - 1)
                place += stride * part
                axes += 1, 0
        view = object.__new__(Tensor)
        view.layout = cut(layout, *axes)
        view.place = place
        return view

    def load(
        self, tensor: "Tensor", repeat: int = 1, set_value: int = NO_TAG, expect_value: int = NO_TAG
    ) -> None:
        """Copy `tensor` here. With `expect_value`, wait for the load into it that has that `set_value`."""
        if not isinstance(tensor, Tensor):
            raise wrong_type("The source of a load", "a Tensor", tensor)
        if type(repeat) is not int or repeat < 1:
            integer("repeat", repeat, least=1)
        form = _cost_models and self._priced_by_script(tensor, repeat)
        if not isinstance(form, Form):
            form = transfer_form(self.layout, tensor.layout)
        self.layout = form.operands[0]
        recording = current.get()
        if recording is None:
            warn_of_no_chip(form, sys._getframe(1))
        else:
            recording.add(form, sys._getframe(1), [self.place, tensor.place])
        if set_value is not NO_TAG and integer("set_value", set_value) != NO_TAG and recording:
            recording.tags_set[len(recording.steps) - 1] = set_value
        if expect_value is not NO_TAG and integer("expect_value", expect_value) != NO_TAG and recording:
            recording.tags_expected[len(recording.steps) - 1] = expect_value

    def _priced_by_script(self, source: "Tensor", repeat: int) -> Form | None:
        name = transfer_name(source.mem_type, self.mem_type)
        if name not in _cost_models:
            return None
        self.layout, mode = loaded(self.layout, source.layout)
        model = _cost_models[name]((source,), (self,), bool(mode), repeat)
        lane = model.pipe_name() or path_between(source.mem_type, self.mem_type)[0]
        return priced_form(model, name, Role.COPY, lane, [self.layout], [source.layout])


def _bad_index(key: object) -> TypeError:
    """Exactly TypeError, since msKPP's callers compare the type."""
    return TypeError(
        f"{script_frame()}: Cannot index a tensor with {key!r:.80}. Use a range of integers such as [0:8], "
        "or a tuple of integers and ranges such as [3, :]."
    )


def _writing_back(method: Callable[..., Any]) -> Callable[..., Any]:
    def edit(size: "_Size", *arguments: Any) -> Any:
        result = method(size, *arguments)
        size.tensor.size = size or None
        return result

    return edit


class _Size(list[int]):
    """A tensor's size. Editing it, as in `out.size[-1] //= 2`, reshapes that tensor and no other."""

    def __init__(self, tensor: Tensor) -> None:
        super().__init__(tensor.layout.shape)
        self.tensor = tensor

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    __setitem__ = _writing_back(list.__setitem__)
    __delitem__ = _writing_back(list.__delitem__)
    append = _writing_back(list.append)
    extend = _writing_back(list.extend)
    insert = _writing_back(list.insert)
    pop = _writing_back(list.pop)
    reverse = _writing_back(list.reverse)

"""Fills and sends a form without a browser, as a browser would."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

from corpusmith.core.outcomes import PageError
from corpusmith.scraper.locating.labels import plain_label
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.targets import CONTROLS

NOT_DONE = "step-not-done"
"""The outcome of a step that the page does not allow. Its detail is the whole message."""
_BUTTONS = ("submit", "image", "button", "reset")
Filled = dict[Element, str | None]
"""What the user changed: a text or an option's value, or None for a box that is cleared."""


def _type_of(control: Element) -> str:
    return control.get("type").lower() or ("submit" if control.tag == "button" else "text")


def form_of(control: Element) -> Element | None:
    named = (form for form in control.page.root.select("form[id]") if form.get("id") == control.get("form"))
    return next(named, None) or control.closest("form")


def is_submit_button(element: Element) -> bool:
    return element.tag in ("input", "button") and _type_of(element) in ("submit", "image") and bool(form_of(element))


def fill(filled: Filled, control: Element, value: str) -> None:
    """Raises PageError."""
    kind = _type_of(control)
    if control.tag == "select":
        filled[control] = option_value(control, value)
    elif control.tag not in ("input", "textarea") or kind in (*_BUTTONS, "file"):
        raise PageError(NOT_DONE, f"a <{control.tag}> of this kind cannot be filled")
    elif kind in ("checkbox", "radio"):
        if value.lower() not in ("yes", "no"):
            raise PageError(NOT_DONE, f'a {kind} takes yes or no, and not "{value}"')
        if kind == "radio" and value.lower() == "yes":
            group = control.page.root.select("input[type=radio]")
            filled.update({other: None for other in group if other.get("name") == control.get("name")})
        filled[control] = (control.get("value") or "on") if value.lower() == "yes" else None
    else:
        filled[control] = value


def option_value(select: Element, wanted: str) -> str:
    """Returns the value of the option with this value, or else with this label. Raises PageError."""
    options = select.select("option")
    for way in (_value_of, lambda option: option.text):
        for option in options:
            if plain_label(way(option)) == plain_label(wanted):
                return _value_of(option)
    offered = ", ".join(option.text for option in options[:10]) + (", …" if len(options) > 10 else "")
    raise PageError(NOT_DONE, f'there is no option "{wanted}", only {offered}')


def submission(filled: Filled, target: Element) -> tuple[str, bytes | None]:
    """Returns the URL, and the body of a POST, for a form, its button or one of its controls. Raises PageError."""
    if (form := form_of(target)) is None:
        raise PageError(NOT_DONE, 'it is in no form. If a script sends it, the wrapper needs runtime="browser"')
    controls = [one for one in form.page.root.select(f"{CONTROLS}, button") if _belongs(one, form)]
    button = target if is_submit_button(target) else next(filter(is_submit_button, controls), None)
    action, method = ((button and button.get(f"form{name}")) or form.get(name) for name in ("action", "method"))
    is_unicode = "utf" in (form.get("accept-charset") or form.page.charset).lower()
    charset = "utf-8" if is_unicode else form.page.charset
    pairs = [pair for control in controls for pair in _pairs(control, filled, button)]
    query = urlencode(pairs, encoding=charset, errors="xmlcharrefreplace")
    url = (form.page.absolute(action) if action.strip() else form.page.url).partition("#")[0]
    return (url, query.encode()) if method.lower() == "post" else (f"{url.partition('?')[0]}?{query}", None)


def _belongs(control: Element, form: Element) -> bool:
    owner = form_of(control) if control.get("form") else control.closest("form")
    return owner is form and not any(
        "disabled" in one.attributes for one in (control, control.closest("fieldset") or control)
    )


def _pairs(control: Element, filled: Mapping[Element, str | None], button: Element | None) -> Iterator[tuple[str, str]]:
    name, kind = control.get("name"), _type_of(control)
    values: list[str | None]
    if kind == "image" and control is button:
        yield from ((f"{name}.{axis}".lstrip("."), "0") for axis in "xy")
        return
    if control in filled:
        values = [filled[control]]
    elif control.tag == "select":
        options = control.select("option:not([disabled])")
        chosen = [option for option in options if "selected" in option.attributes]
        values = list(map(_value_of, chosen if "multiple" in control.attributes else chosen[-1:] or options[:1]))
    elif control.tag == "textarea":
        values = [control.node.text()]
    elif kind in ("checkbox", "radio"):
        values = [control.get("value") or "on"] if "checked" in control.attributes else []
    else:
        values = [control.get("value")] if kind not in _BUTTONS or control is button else []
    yield from ((name, value) for value in values if name and value is not None)


def _value_of(option: Element) -> str:
    return option.get("value") if "value" in option.attributes else option.text

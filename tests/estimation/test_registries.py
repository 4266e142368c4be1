"""Whatever is registered is in the schemas, and in the catalogues that the property tests run over."""

from typing import get_args

from costline.estimation.error_models import AnyErrorModel
from costline.estimation.forms import FORMS
from costline.estimation.methods import METHODS
from costline.specs.fitting import FormName
from costline.specs.methods import MethodName
from tests.estimation.catalogue import CASES
from tests.estimation.driver import publish, read
from tests.reports.catalogue import EQUATIONS, FITS, projects


def form_and_method(options):
    form = options.get("form", "linear")
    method = options.get("method", FORMS[form].default_method)
    return form, method if isinstance(method, str) else method["name"]


def test_the_schemas_name_what_is_registered():
    assert set(get_args(FormName)) == set(FORMS)
    assert set(get_args(MethodName)) == set(METHODS)


def test_the_property_tests_cover_every_method_in_every_form_that_it_suits():
    suited = {(form, method) for form in FORMS for method in METHODS if METHODS[method].suits(FORMS[form])}
    assert {form_and_method(case.options) for case in CASES} == suited


def test_the_report_tests_cover_every_form_method_and_error_model():
    forms, methods = zip(*map(form_and_method, FITS.values()), strict=True)
    assert (set(forms), set(methods)) == (set(FORMS), set(METHODS))
    dataset = read(projects())
    models = [dataset.fit(**{"predictors": ["mass", "power"]} | options) for options in FITS.values()]
    models += [publish(**equation) for equation in EQUATIONS.values()]
    kinds = {type(model.library.fit.model.errors) for model in models}
    assert kinds == set(get_args(get_args(AnyErrorModel)[0]))

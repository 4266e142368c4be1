"""What the figures rest on: each element's source, each model's data, and the assumptions that they share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from costline.documents.estimates import EstimateDocument
from costline.errors import quoted
from costline.reports.estimate.project import CostedProject, Line
from costline.reports.estimate.stated import in_words, named_values, own_money, percent, spending
from costline.reports.listings import Listing
from costline.reports.people import approvals, by_author
from costline.reports.source_listings import no_data
from costline.reports.titles import titled
from costline.reports.wording import AsGiven, Value, figure

METHOD = (
    "Each trial draws the inputs, then each model's coefficients, once for all of the elements that use it, and then "
    "each element's own error and risk event. Log-t draws are clipped at their 0.1st and 99.9th percentiles, since "
    "that distribution has no mean. The point estimate has every distribution at its most likely value or stated "
    "centre, every model at its estimate, and no risk event."
)
# What the correlation is between, and what it leaves out.
_CORRELATION = (
    "the elements, each with all its own uncertainties, their rows other than lots, and the inputs that they share",
    "whether a risk happens, or what multiplies other uncertain costs, where it would move the mean",
)
_FIRST_CORRELATION = (
    "the elements' own errors and quoted ranges",
    "inputs, multipliers, risk events or factors on elements",
)


def of_elements(project: CostedProject, lines: Sequence[Line], most_rows: int) -> list[Listing]:
    """One for each line, titled with its name."""
    warned = defaultdict(list)
    for warning in project.document.warnings:
        warned[warning.element].append(["Warning", warning.message])
    return [Listing(one.cost.label, (), [*_facts(project, one, most_rows), *warned[one.cost.label]]) for one in lines]


def _facts(project: CostedProject, line: Line, most_rows: int) -> Iterator[list[str]]:
    stated, cost = line.stated, line.cost
    if stated.basis:
        yield ["Basis", stated.basis]
    if line.children:
        yield ["Sum of", quoted(line.children)]
    if stated.cost is not None:
        yield ["Cost", in_words(stated.cost)]
    if money := own_money(stated):
        yield ["Stated in", money]
    if cost.model:
        added = ", adding up the whole cost of each row" if stated.rows else ""
        yield ["Estimated by", project.model_title(cost.model) + added]
    if stated.inputs:
        yield ["In every row" if stated.rows else "Inputs", named_values(stated.inputs)]
    rows = stated.rows or []
    for number, row in enumerate(rows[:most_rows], start=1):
        yield [f"Row {number}", named_values(row)]
    if len(rows) > most_rows:
        yield [
            "More rows",
            f"{len(rows) - most_rows:,} more are in the {'request' if project.document.citation else 'project'}",
        ]
    if cost.conversion is not None:
        yield ["Converted", f"× {figure(cost.conversion, 5)}, by the index, to {project.document.base_year} prices"]
    if stated.convert is not None:
        yield ["One unit is worth", f"{in_words(stated.convert)}, in {project.document.unit or 'this money'}"]
    if stated.times is not None:
        yield ["Multiplied by", in_words(stated.times)]
    if stated.probability is not None:
        left_out = ", and left out of the point estimate" if stated.probability < 1 else ""
        yield ["Risk event", f"{percent(stated.probability)} likely{left_out}"]
    if stated.spend:
        yield ["Spent", spending(stated.spend, may_have_lots=project.has_lots_under(cost.label))]
    if cost.spent_with:
        yield ["Spent", f"In the years of {quoted(cost.spent_with)}"]


def of_model(project: CostedProject, key: str) -> Listing:
    model, version = project.models[key], project.versions.get(key)
    document = model.document
    rows = [["Used by", quoted([one.label for one in project.document.elements if one.model == key])]]
    if model.dataset and (account := document.rows):
        omitted = account.uploaded - account.train - account.test
        data = f"{account.train:,} rows of '{model.dataset.name}'"
        data += f"; {account.test:,} more held out to test" if account.test else ""
        data += f"; {omitted:,} left out" if omitted else ""
        rows += [["Data", data], ["Fit", f"{titled(document.form)} form · {titled(document.method)}"]]
    else:
        rows.append(["Data", no_data(document)])
    for parent in model.lineage[-2:-1]:
        rows.append(
            ["Updated", f"With priors, from model {parent.citation.identifier if parent.citation else parent.name}"]
        )
    made = document.created_at[:10] + by_author(document)
    if cited := document.citation:
        rows.append(["Version", f"{version or 'Not in the library'} · id {cited.identifier} · made {made}"])
    else:
        rows.append(["Made", made])
    rows += [["Library", sentence] for sentence in approvals(document)]
    rows += [["Warning", message] for message in dict.fromkeys(one.message for one in document.warnings)]
    return Listing(project.model_title(key), (), rows)


def models_left_out(project: CostedProject) -> str:
    used = len({one.model for one in project.document.elements if one.model})
    if used == len(project.models):
        return ""
    return f"These are the first {len(project.models)} of {used:,} models. Each of the rest has a report of its own."


def shared_inputs(project: CostedProject) -> Listing:
    rows = [[name, in_words(value)] for name, value in project.document.spec.inputs.items()]
    return Listing("Shared inputs", ["Input", "Value"], rows, "Each is drawn once in a trial, for all that read it.")


def correlations(project: CostedProject) -> Listing:
    rows: list[list[Value]] = [[*pair.between, AsGiven(pair.value)] for pair in project.document.spec.correlations]
    return Listing("Correlations stated for pairs", ["Between", "And", "Correlation"], rows)


def simulation(project: CostedProject) -> Listing:
    document, spec = project.document, project.document.spec
    # The decimals that suit the budget may round this to nothing.
    error = f"{figure(document.total.standard_error, 2)} {document.unit or ''}".rstrip()
    between, left_out = _FIRST_CORRELATION if project.has_first_method else _CORRELATION
    correlation = f"{in_words(spec.correlation)} between {between}"
    correlation += ", except for the stated pairs" if spec.correlations else ""
    rows = [
        ["Method", METHOD],
        ["Correlation", f"{correlation}. It does not touch {left_out}."],
        ["Price index", _index(project)],
        ["Trials", f"{spec.trials:,}, from seed {spec.seed}"],
        ["Simulation error", f"A standard error of {error} in the budget. More trials would shrink it."],
    ]
    if isinstance(document, EstimateDocument):
        made = f"made {document.created_at[:10]}{by_author(document)} with Costline {document.software_version}"
        rows.append(["Estimate", f"{document.citation.identifier} · {made}" if document.citation else made])
    return Listing("How it was simulated", (), rows)


def _index(project: CostedProject) -> str:
    if not (index := project.document.spec.index):
        return "None"
    weighted = f", and the weighted '{index.weighted}' for then-year money" if index.weighted else ""
    future = "" if index.future_rate is None else f", with {percent(index.future_rate)} a year past its end"
    caution = ". A weighted index is for years of obligation, and not of spending." if index.weighted else ""
    return f"'{index.series}' in '{project.index_name}'{weighted}{future}{caution}"

"""Each method is one record, whose solver takes a problem and its options to a solution."""

from costline.estimation.methods import (
    anchored,
    components,
    descent,
    logistic,
    nonlinear,
    ols,
    penalised,
    shrinkage,
    stepwise,
    subsets,
)
from costline.estimation.methods.method import Method
from costline.specs.methods import MethodName

METHODS: dict[MethodName, Method] = {
    method.name: method
    for method in (
        ols.OLS,
        ols.BAYES,
        logistic.LOGISTIC,
        descent.GRADIENT_DESCENT,
        nonlinear.MUPE,
        nonlinear.ZMPE,
        nonlinear.NLS,
        shrinkage.SHRINKAGE,
        stepwise.STEPWISE,
        subsets.BEST_SUBSETS,
        penalised.RIDGE,
        penalised.LASSO,
        penalised.ELASTIC_NET,
        components.PCR,
        components.PLS,
        anchored.ANCHORED,
    )
}

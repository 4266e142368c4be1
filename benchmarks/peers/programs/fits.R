# Answers one line of JSON with another: {"work", "file", "rows", ...} with {"seconds", "answer"}.
suppressPackageStartupMessages({
  library(glmnet)
  library(leaps)
  library(pls)
})

FOLDS <- 10
MIXES <- c(0.1, 0.5, 0.9)

draw_folds <- function(rows) sample(rep_len(seq_len(FOLDS), rows))

# Each method gives the intercept and the slopes.
penalised <- function(mixes, ...) function(x, y) {
  folds <- draw_folds(nrow(x))
  fits <- lapply(mixes, function(mix) cv.glmnet(x, y, alpha = mix, foldid = folds, ...))
  best <- fits[[which.min(sapply(fits, function(fit) min(fit$cvm)))]]
  as.numeric(coef(best, s = "lambda.min"))
}

components <- function(method) function(x, y) {
  # Scaled once, since pls is much slower when it rescales in every fold.
  spread <- apply(x, 2, sd)
  z <- sweep(x, 2, spread, "/")
  fit <- mvr(y ~ z, method = method, validation = "CV", segments = FOLDS)
  drop(coef(fit, ncomp = which.min(fit$validation$PRESS), intercept = TRUE)) / c(1, spread)
}

forward_path <- function(x, y) {
  fit <- regsubsets(x, y, nvmax = ncol(x), method = "forward")
  empty <- setNames(numeric(ncol(x) + 1), c("(Intercept)", colnames(x)))
  sapply(coef(fit, seq_len(ncol(x))), function(kept) replace(empty, names(kept), kept))
}

forward <- function(x, y) {
  folds <- draw_folds(nrow(x))
  errors <- sapply(seq_len(FOLDS), function(fold) {
    out <- folds == fold
    colSums((y[out] - cbind(1, x[out, ]) %*% forward_path(x[!out, ], y[!out]))^2)
  })
  forward_path(x, y)[, which.min(rowSums(errors))]
}

METHODS <- list(
  ols = function(x, y) lm.fit(cbind(1, x), y)$coefficients,
  # By default its path stops short of the small penalties that correlated predictors need.
  ridge = penalised(0, lambda.min.ratio = 1e-7),
  lasso = penalised(1),
  elastic_net = penalised(MIXES),
  pcr = components("svdpc"),
  pls = components("kernelpls"),
  stepwise = forward
)

WORK <- list(
  compare = function(x, y, request) {
    folds <- draw_folds(nrow(x))
    lapply(METHODS, function(fit) {
      held_out <- numeric(nrow(x))
      for (fold in seq_len(FOLDS)) {
        out <- folds == fold
        held_out[out] <- cbind(1, x[out, ]) %*% fit(x[!out, ], y[!out])
      }
      list(train = sqrt(mean((y - cbind(1, x) %*% fit(x, y))^2)), cv = sqrt(mean((y - held_out)^2)))
    })
  },
  tuned_lasso = function(x, y, request) METHODS$lasso(x, y),
  exact_lasso = function(x, y, request) {
    path <- request$lambda * 2^seq(10, 0, by = -0.25)
    as.numeric(coef(glmnet(x, y, lambda = path, thresh = 1e-14, maxit = 1e8))[, length(path)])
  },
  best_subset = function(x, y, request) {
    found <- summary(regsubsets(x, y, nvmax = ncol(x)))
    as.list(colnames(x)[found$which[which.min(found$bic), -1]])
  },
  versions = function(x, y, request) {
    packages <- sapply(c("glmnet", "leaps", "pls"), function(name) paste(name, packageVersion(name)))
    sprintf("R %s (%s; %s)", getRversion(), toString(packages), basename(extSoftVersion()[["BLAS"]]))
  }
)

set.seed(0)
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- jsonlite::fromJSON(line)
  x <- y <- NULL
  if (!is.null(request$file)) {
    # Doubles, column by column, with the target last.
    cells <- matrix(readBin(request$file, "double", file.size(request$file) / 8), request$rows)
    x <- cells[, -ncol(cells)]
    y <- cells[, ncol(cells)]
    colnames(x) <- paste0("x", seq_len(ncol(x)))
  }
  invisible(gc())
  start <- Sys.time()
  answer <- WORK[[request$work]](x, y, request)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cat(jsonlite::toJSON(list(seconds = seconds, answer = answer), auto_unbox = TRUE, digits = NA), "\n")
  flush(stdout())
}

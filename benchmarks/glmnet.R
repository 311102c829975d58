# Prints the seconds for one default call. Arguments: a file of doubles, its rows, family, function.
suppressMessages({
  library(glmnet)
  library(survival)
})
arguments <- commandArgs(TRUE)
numbers <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
data <- matrix(numbers, as.integer(arguments[2]), byrow = TRUE)
family <- arguments[3]
X <- data[, -(1:2)]
y <- if (family == "cox") Surv(data[, 1], data[, 2]) else data[, 1]
fit <- get(arguments[4])

seconds <- function(repeats) {
  system.time(for (i in seq_len(repeats)) fit(X, y, family = family))[["elapsed"]] / repeats
}
first <- seconds(1)
cat(if (first > 2) first else min(replicate(3, seconds(ceiling(0.1 / max(seconds(1), 0.002))))))

# Student against Welch in SimDesign. Prints the CPU seconds for one replication: with t.test(),
# and with the tests written out as in two_groups.py.
suppressMessages(library(SimDesign))

generate <- function(condition, fixed_objects) {
  list(a = rnorm(condition$n), b = condition$ratio * rnorm(2 * condition$n))
}

t_test <- function(difference, variance, df) {
  se <- sqrt(variance)
  c(estimate = difference, se = se, p = 2 * pt(-abs(difference) / se, df))
}

student <- function(a, b) {
  m <- length(a); n <- length(b)
  pooled <- ((m - 1) * var(a) + (n - 1) * var(b)) / (m + n - 2)
  t_test(mean(a) - mean(b), pooled * (1 / m + 1 / n), m + n - 2)
}

welch <- function(a, b) {
  m <- length(a); n <- length(b); u <- var(a) / m; v <- var(b) / n
  t_test(mean(a) - mean(b), u + v, (u + v)^2 / (u^2 / (m - 1) + v^2 / (n - 1)))
}

built_in <- function(dat, equal) {
  test <- t.test(dat$a, dat$b, var.equal = equal)
  c(estimate = test$estimate[[1]] - test$estimate[[2]], se = test$stderr, p = test$p.value)
}

with_t_test <- function(condition, dat, fixed_objects) {
  c(student = built_in(dat, TRUE), welch = built_in(dat, FALSE))
}

written_out <- function(condition, dat, fixed_objects) {
  c(student = student(dat$a, dat$b), welch = welch(dat$a, dat$b))
}

summarise <- function(condition, results, fixed_objects) {
  estimates <- results[, c("student.estimate", "welch.estimate")]
  c(
    bias = bias(estimates, parameter = 0), rmse = RMSE(estimates, parameter = 0),
    size = EDR(results[, c("student.p", "welch.p")], alpha = 0.05)
  )
}

seconds <- function(analyse, replications) {
  system.time(runSimulation(
    createDesign(n = 10, ratio = 4), replications, generate, analyse, summarise,
    verbose = FALSE, save = FALSE
  ))[["user.self"]]
}

for (analyse in list(with_t_test, written_out)) {
  seconds(analyse, 100)
  cat((seconds(analyse, 10100) - seconds(analyse, 100)) / 10000, "")
}

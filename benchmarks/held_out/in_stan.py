"""The held-out models in Stan."""

MODELS = {
    "survival": """
        data {
            int k; int n_died; matrix[n_died, k] x_died; vector[n_died] t_died;
            int n_alive; matrix[n_alive, k] x_alive; vector[n_alive] t_alive;
        }
        parameters { real<lower=0> shape; real alpha; vector[k] beta; }
        model {
            shape ~ gamma(2, 1); alpha ~ normal(0, 5); beta ~ normal(0, 2);
            t_died ~ weibull(shape, exp(alpha + x_died * beta));
            target += weibull_lccdf(t_alive | shape, exp(alpha + x_alive * beta));
        }
    """,
    "counts": """
        data { int n; int k; matrix[n, k] x; vector[n] exposure; array[n] int y; }
        parameters { real<lower=0> phi; real alpha; vector[k] beta; }
        model {
            phi ~ gamma(2, 0.5); alpha ~ normal(0, 5); beta ~ normal(0, 2);
            y ~ neg_binomial_2_log_glm(x, alpha + exposure, beta, phi);
        }
    """,
    "grouped": """
        data { int n; int k; int groups; matrix[n, k] x; array[n] int group; array[n] int y; }
        transformed data { array[n] int index; for (i in 1:n) index[i] = group[i] + 1; }
        parameters { real mu; real<lower=0> tau; vector[groups] z; vector[k] beta; }
        model {
            vector[groups] alpha = mu + tau * z;
            mu ~ normal(0, 2); tau ~ std_normal(); z ~ std_normal(); beta ~ normal(0, 2);
            y ~ bernoulli_logit_glm(x, alpha[index], beta);
        }
    """,
    "nonlinear": """
        data { int n; vector[n] t; vector[n] y; }
        parameters { real<lower=0> plateau; real<lower=0> rate; real middle; real<lower=0> sigma; }
        model {
            plateau ~ lognormal(2, 1); rate ~ lognormal(-1, 1);
            middle ~ normal(5, 5); sigma ~ normal(0, 2);
            y ~ normal(plateau * exp(-exp(rate * (middle - t))), sigma);
        }
    """,
    "mixture": """
        data { int n; vector[n] x; vector[n] y; }
        parameters { ordered[2] alpha; real beta; real<lower=0, upper=1> weight; }
        model {
            vector[n] first = alpha[1] + beta * x; vector[n] second = alpha[2] + beta * x;
            alpha ~ normal(1, 2); beta ~ std_normal(); weight ~ beta(4, 4);
            // Faster than a loop over log_mix.
            target += log_sum_exp(log(weight) + y .* first - exp(first),
                                  log1m(weight) + y .* second - exp(second));
        }
    """,
}

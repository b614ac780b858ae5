"""The models in Stan: vectorised, with the ``_glm`` densities where there is one."""

_SCHOOLS = """
    data { vector[8] y; vector[8] sigma; }
    parameters { real mu; real<lower=0> tau; vector[8] z; }
    model {
        mu ~ normal(0, 5); tau ~ cauchy(0, 5); z ~ std_normal(); y ~ normal(mu + tau * z, sigma);
    }
"""


def _regression(priors="", intercept=None, slopes="beta"):
    return f"""
        data {{ int n; int k; matrix[n, k] design; vector[n] response; }}
        parameters {{
            {f"real {intercept};" if intercept else ""} vector[k] {slopes}; real<lower=0> sigma;
        }}
        model {{ {priors} response ~ normal_id_glm(design, {intercept or 0}, {slopes}, sigma); }}
    """


MODELS = {
    "normal": """
        data { int n; vector[n] y; }
        parameters { real mu; real<lower=0> sigma; }
        model { mu ~ normal(120, 50); sigma ~ normal(0, 50); y ~ normal(mu, sigma); }
    """,
    "newcomb_t": """
        data { int n; vector[n] y; }
        parameters { real mu; real<lower=0> sigma; }
        model { target += -log(sigma); y ~ student_t(5, mu, sigma); }
    """,
    "bioassay": """
        data { int n; vector[n] x; array[n] int animals; array[n] int y; }
        parameters { real alpha; real beta; }
        model { y ~ binomial_logit(animals, alpha + beta * x); }
    """,
    "two_groups": """
        data { int n; int m; vector[n] a; vector[m] b; }
        parameters { real<lower=0> nu; vector[2] mu; vector<lower=0>[2] sigma; }
        model {
            nu ~ gamma(2, 0.1); mu ~ normal(100, 50); sigma ~ normal(0, 10);
            a ~ student_t(nu, mu[1], sigma[1]); b ~ student_t(nu, mu[2], sigma[2]);
        }
    """,
    "schools": _SCHOOLS,
    "logistic": """
        data { int n; int k; matrix[n, k] x; array[n] int y; }
        parameters { real alpha; vector[k] beta; }
        model {
            alpha ~ normal(0, 10); beta ~ normal(0, 10); y ~ bernoulli_logit_glm(x, alpha, beta);
        }
    """,
    "volatility": """
        data { int n; vector[n] y; }
        parameters { real<lower=0> sigma; real<lower=0> nu; vector[n] z; }
        model {
            sigma ~ exponential(10); nu ~ exponential(0.1); z ~ std_normal();
            y ~ student_t(nu, 0, exp(sigma * cumulative_sum(z)));
        }
    """,
    "eight_schools": _SCHOOLS + "generated quantities { vector[8] theta = mu + tau * z; }",
    "kidiq": _regression("sigma ~ cauchy(0, 2.5);"),
    "earnings": _regression(),
    "mesquite": _regression(),
    "nes1972": _regression(),
    "sblrc": _regression("beta ~ normal(0, 10); sigma ~ normal(0, 10);"),
    "arK": _regression(
        "alpha ~ normal(0, 10); beta ~ normal(0, 10); sigma ~ cauchy(0, 2.5);", "alpha"
    ),
    "low_dim_gauss_mix": """
        data { int N; vector[N] y; }
        parameters { ordered[2] mu; vector<lower=0>[2] sigma; real<lower=0, upper=1> theta; }
        model {
            mu ~ normal(0, 2); sigma ~ normal(0, 2); theta ~ beta(5, 5);
            // Faster than a loop over log_mix.
            target += log_sum_exp(
                log(theta / sigma[1]) - 0.5 * square((y - mu[1]) / sigma[1]),
                log((1 - theta) / sigma[2]) - 0.5 * square((y - mu[2]) / sigma[2]));
        }
    """,
    "diamonds": _regression(
        "b ~ std_normal(); Intercept ~ student_t(3, 8, 10); sigma ~ student_t(3, 0, 10);",
        "Intercept",
        "b",
    ),
}

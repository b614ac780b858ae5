"""NumPyro, with a device for each chain, in its default single precision."""

import jax
import numpyro
from numpyro.diagnostics import print_summary
from numpyro.infer import MCMC, NUTS

from benchmarks.contenders.peer import CHAINS, DRAWS, Peer

numpyro.set_host_device_count(CHAINS)


def _keys(seed):
    return jax.random.split(jax.random.PRNGKey(seed), CHAINS)


class Driver(Peer):
    def __init__(self, case):
        self.case = case
        model = case.written_in("numpyro")

        def chain(key):
            mcmc = MCMC(NUTS(model), num_warmup=DRAWS, num_samples=DRAWS, progress_bar=False)
            mcmc.run(key, case.data)
            return {name: mcmc.get_samples()[name] for name in case.scored}

        # MCMC.run traces and compiles on every call. Compiled whole, it does so only here.
        self.compiled = jax.pmap(chain).lower(_keys(1)).compile()

    def sample(self, seed):
        return jax.device_get(self.compiled(_keys(seed)))

    def warm_up(self):
        """The whole run is compiled already, and its length is fixed."""

    def print_summary(self):
        print_summary(self.sample(1))

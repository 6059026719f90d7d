"""The stand-in for a GPU, with kernels that have been through NVVM."""

from numbadist._compiler.cubins import compile_cubin
from tests.cuda.ptx import load_ptx
from tests.cuda.stand_in import CAPABILITY, HostRuntime


class PtxRuntime(HostRuntime):
    only_block = None
    """The one block of threads to run, for a grid that is too large to run whole."""

    def load(self, name, build, arguments):
        run = load_ptx(compile_cubin(build(), arguments, CAPABILITY).ptx)

        def launch(blocks, threads, words):
            assert len(words) == arguments
            self.launched.append(name)
            if self.only_block is None:
                run(blocks, threads, words)
            else:
                assert self.only_block < blocks
                run(1, threads, words, first_block=self.only_block)

        return launch

"""A kernel as a differentiable PyTorch operator. With no GPU, it runs on CPU tensors."""

import torch

import ctypes_bridge as cb

lib = cb.compile(
    instantiate=[
        f"{name}<{real}>" for name in ("swish", "swish_gradient") for real in ("float", "double")
    ],
    source="""
    template <class Real>
    __global__ void swish(const Real* x, Real* y, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i] / (1 + exp(-x[i]));
    }

    template <class Real>
    __global__ void swish_gradient(const Real* x, const Real* dy, Real* dx, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const Real gate = 1 / (1 + exp(-x[i]));
      dx[i] = dy[i] * gate * (1 + x[i] * (1 - gate));
    }""",
)
C_TYPES = {torch.float32: "float", torch.float64: "double"}


def mapped(name: str, x: torch.Tensor, *more: torch.Tensor) -> torch.Tensor:
    """The launch goes to PyTorch's current stream, so nothing here has to wait."""
    inputs = [each.contiguous() for each in (x, *more)]
    out = torch.empty_like(inputs[0])
    lib[f"{name}<{C_TYPES[x.dtype]}>"](*inputs, out, x.numel(), threads=x.numel())
    return out


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return mapped("swish", x)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context, dy):
        return mapped("swish_gradient", *context.saved_tensors, dy)


if __name__ == "__main__":
    place = "cpu" if cb.is_sim() else "cuda"
    x = torch.randn(5, 7, dtype=torch.float64, device=place, requires_grad=True)
    cb.testing.assert_close(Swish.apply(x.T), torch.nn.functional.silu(x.T))
    assert torch.autograd.gradcheck(Swish.apply, x)
    print(f"gradcheck passed on {place}")

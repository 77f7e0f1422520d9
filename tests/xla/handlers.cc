/* SPDX-License-Identifier: MIT */
/* Handlers as JAX's users write them, with ffi.h. They compile with every jaxlib that is tested. */
#include <cmath>
#include <csignal>
#include <stdexcept>
#include <xla/ffi/api/ffi.h>

namespace ffi = xla::ffi;
using Input = ffi::Buffer<ffi::F32>;
using Output = ffi::ResultBuffer<ffi::F32>;

static ffi::Error rms_norm(float eps, Input x, Output y, Output scales)
{
	if (!x.dimensions().size())
		return ffi::Error(ffi::ErrorCode::kOutOfRange, "a scalar has no rows");
	size_t width = x.dimensions().back();

	for (size_t row = 0; row < scales->element_count(); row++) {
		const float *in = x.typed_data() + row * width;
		float sum = 0;

		for (size_t i = 0; i < width; i++)
			sum += in[i] * in[i];
		scales->typed_data()[row] = 1 / std::sqrt(sum / width + eps);
		for (size_t i = 0; i < width; i++)
			y->typed_data()[row * width + i] = in[i] * scales->typed_data()[row];
	}
	return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(
	RmsNorm, rms_norm,
	ffi::Ffi::Bind().Attr<float>("eps").Arg<Input>().Ret<Input>().Ret<Input>());

struct Range {
	int64_t low;
	int64_t high;
};
XLA_FFI_REGISTER_STRUCT_ATTR_DECODING(Range, ffi::StructMember<int64_t>("low"),
				      ffi::StructMember<int64_t>("high"));

static ffi::Error shift(Range range, ffi::Span<const int32_t> steps, std::string_view word,
			bool negate, Input x, Output y)
{
	for (size_t i = 0; i < x.element_count(); i++) {
		float value = std::clamp<float>(x.typed_data()[i], range.low, range.high);

		y->typed_data()[i] =
			(negate ? -value : value) + steps[i % steps.size()] + word.size();
	}
	return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(Shift, shift,
			      ffi::Ffi::Bind()
				      .Attr<Range>("range")
				      .Attr<ffi::Span<const int32_t>>("steps")
				      .Attr<std::string_view>("word")
				      .Attr<bool>("negate")
				      .Arg<Input>()
				      .Ret<Input>());

static ffi::Future square(ffi::ThreadPool pool, Input x, Output y)
{
	size_t count = x.element_count();
	auto left = std::make_shared<std::atomic<size_t>>(count);
	auto promise = std::make_shared<ffi::Promise>();
	ffi::Future future(*promise);

	for (size_t i = 0; i < count; i++) {
		pool.Schedule([=, in = x.typed_data(), out = y->typed_data()] {
			out[i] = in[i] * in[i];
			if (std::isnan(in[i]))
				std::raise(SIGABRT);
			if (--*left)
				return;
			if (std::isinf(in[0]))
				promise->SetError(
					ffi::Error(ffi::ErrorCode::kDataLoss, "too large"));
			else
				promise->SetAvailable();
		});
	}
	return future;
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(Square, square,
			      ffi::Ffi::Bind().Ctx<ffi::ThreadPool>().Arg<Input>().Ret<Input>());

static ffi::Error reverse(ffi::ScratchAllocator scratch, Input x, Output y)
{
	auto *first = static_cast<float *>(scratch.Allocate(x.size_bytes()).value());
	auto *second = static_cast<float *>(scratch.Allocate(x.size_bytes()).value());

	std::copy_n(x.typed_data(), x.element_count(), first);
	std::reverse_copy(first, first + x.element_count(), second);
	std::copy_n(second, x.element_count(), y->typed_data());
	return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(
	Reverse, reverse, ffi::Ffi::Bind().Ctx<ffi::ScratchAllocator>().Arg<Input>().Ret<Input>());

static ffi::Error throws(Input, Output)
{
	throw std::runtime_error("a tantrum");
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(Throws, throws, ffi::Ffi::Bind().Arg<Input>().Ret<Input>());

struct Factor {
	static ffi::TypeId id;
	float value;

	explicit Factor(float given) : value(given)
	{
	}

	~Factor()
	{
		std::cerr << "factor deleted\n";
	}
};
ffi::TypeId Factor::id = {};

extern "C" XLA_FFI_TypeId *factor_type_id()
{
	return &Factor::id;
}

#if XLA_FFI_API_MINOR >= 2
extern "C" const XLA_FFI_TypeInfo *factor_type_info()
{
	static constexpr XLA_FFI_TypeInfo info = ffi::MakeTypeInfo<Factor>();

	return &info;
}
#endif

static ffi::ErrorOr<std::unique_ptr<Factor>> make_factor(float factor)
{
	return std::make_unique<Factor>(factor);
}

static ffi::Error scale(Factor *factor, float, Input x, Output y)
{
	for (size_t i = 0; i < x.element_count(); i++)
		y->typed_data()[i] = x.typed_data()[i] * factor->value;
	return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(
	MakeFactor, make_factor,
	ffi::Ffi::Bind<ffi::ExecutionStage::kInstantiate>().Attr<float>("factor"));
XLA_FFI_DEFINE_HANDLER_SYMBOL(
	Scale, scale,
	ffi::Ffi::Bind().Ctx<ffi::State<Factor>>().Attr<float>("factor").Arg<Input>().Ret<Input>());

static ffi::Error wants_user_data(Factor *)
{
	return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(WantsUserData, wants_user_data,
			      ffi::Ffi::Bind().Ctx<ffi::UserData<Factor>>());

/* As code does that is linked with XLA. JAX cannot load this variant. */
#ifdef REGISTERS_ITSELF
#if XLA_FFI_API_MINOR >= 2
XLA_FFI_REGISTER_TYPE(XLA_FFI_GetApi(), "factor", &Factor::id, factor_type_info());
#else
XLA_FFI_REGISTER_TYPE(XLA_FFI_GetApi(), "factor", &Factor::id);
#endif
XLA_FFI_REGISTER_HANDLER(XLA_FFI_GetApi(), "my$scale", "Host",
			 { MakeFactor, nullptr, nullptr, Scale });
XLA_FFI_REGISTER_HANDLER(XLA_FFI_GetApi(), "gpu_only", "CUDA", Throws);
#endif

/* A legacy call with a private status function, whose idea of a status is XLA's. */
extern "C" void own_status_v3(void *out, const void **, const char *opaque, size_t length,
			      std::optional<std::string> *status)
{
	*static_cast<float *>(out) = 1;
	if (length)
		*status = std::string(opaque, length);
}

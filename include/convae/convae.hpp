/*
 * The C API for C++20 and later: handles that free themselves, and exceptions in place of statuses.
 * It wraps no function by name, so the C headers are its reference.
 *
 *     auto context = convae::make(convae_context_new, nullptr);
 *     auto network = convae::make(convae_network_load, context, path);
 *     auto info = convae::get(convae_network_get_info, network);
 *     convae::call(convae_network_freeze, network, "c1", true);
 */
#ifndef CONVAE_CONVAE_HPP
#define CONVAE_CONVAE_HPP

#include <convae/convae.h>

#include <concepts>
#include <exception>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

namespace convae
{

/* Copies of a handle share one object, and the last of them frees it. */
using context = std::shared_ptr<convae_context>;
using curve = std::shared_ptr<convae_curve>;
using dataset = std::shared_ptr<convae_dataset>;
using layer = std::shared_ptr<convae_layer>;
using network = std::shared_ptr<convae_network>;
using readings = std::shared_ptr<convae_readings>;
using report = std::shared_ptr<convae_report>;
using stack = std::shared_ptr<convae_stack>;
using tensor = std::shared_ptr<convae_tensor>;
using trainer = std::shared_ptr<convae_trainer>;

/* A failed call, with the library's message. */
class error : public std::runtime_error
{
  public:
    error(convae_status status, const char *message) : runtime_error(message), status_(status)
    {
    }

    [[nodiscard]] convae_status status() const noexcept
    {
        return status_;
    }

  private:
    convae_status status_;
};

namespace detail
{

/* Their parameters' types tell them apart. */
inline constexpr std::tuple free_functions{
    convae_context_free, convae_curve_free,    convae_dataset_free, convae_layer_free,
    convae_network_free, convae_readings_free, convae_report_free,  convae_stack_free,
    convae_tensor_free,  convae_trainer_free,
};

/* What a progress callback threw, until the library has returned. */
inline thread_local std::exception_ptr pending;

template <class... Parameters>
using last = std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>;

/* A copy of a struct with its size set. It lasts until the call that takes it has returned. */
template <class Struct> struct sized {
    Struct value;

    explicit sized(const Struct &fields) : value(fields)
    {
        value.size = sizeof value;
    }

    operator const Struct *() const
    {
        return &value;
    }
};

/* Turns an argument into what the C function takes. */
template <class Argument> decltype(auto) lower(Argument &&argument)
{
    if constexpr (requires { argument.use_count(); })
        return argument.get();
    else if constexpr (requires { argument.c_str(); })
        return argument.c_str();
    else if constexpr (requires { uint32_t{argument.size}; })
        return sized(argument);
    else
        return std::forward<Argument>(argument);
}

/* The network that a trainer or a report must not outlive, if it is in a handle. */
template <class Object> network owner(const auto &first, const auto &...)
{
    constexpr bool borrows =
        std::same_as<Object, convae_trainer> || std::same_as<Object, convae_report>;
    if constexpr (borrows && std::same_as<decltype(first), const network &>)
        return first;
    else
        return nullptr;
}

} // namespace detail

/* Throws what the progress callback threw, or else an error for any status but CONVAE_OK. */
inline void check(convae_status status)
{
    if (detail::pending)
        std::rethrow_exception(std::exchange(detail::pending, nullptr));
    if (status != CONVAE_OK)
        throw error(status, convae_last_error());
}

/*
 * Calls any function of the C API, and checks its status or returns its other result. Handles,
 * strings and paths stand for their pointers. So do options, whose size need not be set.
 */
template <class Result, class... Parameters, class... Arguments>
auto call(Result (*function)(Parameters...), Arguments &&...arguments)
{
    if constexpr (std::same_as<Result, convae_status>)
        check(function(detail::lower(std::forward<Arguments>(arguments))...));
    else
        return function(detail::lower(std::forward<Arguments>(arguments))...);
}

/*
 * Calls a function without its last argument, and returns the handle that it stores there. That
 * includes the network of a cancelled job. A trainer or a report keeps its network alive.
 */
template <class... Parameters, class... Arguments>
[[nodiscard]] auto make(convae_status (*function)(Parameters...), const Arguments &...arguments)
{
    using Object = std::remove_pointer_t<std::remove_pointer_t<detail::last<Parameters...>>>;
    Object *object = nullptr;
    const convae_status status = function(detail::lower(arguments)..., &object);
    std::shared_ptr<Object> handle(
        object, [owner = detail::owner<Object>(arguments...)](Object *unwanted) mutable {
            std::get<void (*)(Object *)>(detail::free_functions)(unwanted);
            owner.reset();
        });
    check(status == CONVAE_CANCELLED && object ? CONVAE_OK : status);
    return handle;
}

/* Calls a function without its last argument, and returns the struct or number that it fills. */
template <class... Parameters, class... Arguments>
[[nodiscard]] auto get(convae_status (*function)(Parameters...), const Arguments &...arguments)
{
    std::remove_pointer_t<detail::last<Parameters...>> result{};
    if constexpr (requires { result.size; })
        result.size = sizeof result;
    call(function, arguments..., &result);
    return result;
}

/*
 * Makes `callback`, which must outlive the training, its progress callback. It takes a
 * convae_progress, and returns true to cancel. What it throws cancels too, and reaches the caller.
 * This takes the options' `user`, which their other callbacks then get too.
 */
template <std::predicate<const convae_progress &> Callback>
void on_progress(convae_train_options &options, Callback &callback)
{
    options.user = const_cast<std::remove_const_t<Callback> *>(std::addressof(callback));
    options.progress = [](void *user, const convae_progress *progress) noexcept -> int {
        try {
            return (*static_cast<Callback *>(user))(*progress) ? 1 : 0;
        } catch (...) {
            detail::pending = std::current_exception();
            return 1;
        }
    };
}

} // namespace convae

#endif

using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Check
{
    /// <summary>Long, so that a loaded machine fails no test.</summary>
    public static readonly TimeSpan Patience = TimeSpan.FromSeconds(40);

    public static void That(bool holds, object detail = null, [CallerArgumentExpression(nameof(holds))] string what = null)
    {
        if (!holds) throw new Exception($"not so: {what} {detail}");
    }

    public static void Equal<T>(T expected, T actual, [CallerArgumentExpression(nameof(actual))] string what = null) =>
        That(Equals(expected, actual), $"is {actual}, not {expected}", what);

    public static void Near(double expected, double actual, double within, [CallerArgumentExpression(nameof(actual))] string what = null) =>
        That(Math.Abs(expected - actual) <= within, $"is {actual}, not {expected} ± {within}", what);

    public static string Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error.Message;
        }
        throw new Exception($"no {typeof(T).Name} was thrown");
    }

    public static void Eventually(Func<bool> holds, [CallerArgumentExpression(nameof(holds))] string what = null)
    {
        for (var waited = Stopwatch.StartNew(); !holds(); Thread.Sleep(2)) That(waited.Elapsed < Patience, "(timed out)", what);
    }
}

using System.Diagnostics;
using System.Reflection;

[AttributeUsage(AttributeTargets.Method)]
sealed class TestAttribute : Attribute
{
    /// <summary>The test uses the network beyond loopback, so it runs in a namespace that has no way out.</summary>
    public bool Isolated;

    /// <summary>An extra check, which runs only where this program is installed.</summary>
    public string OnlyWith;
}

sealed class SkipException(string why) : Exception(why);

static class Program
{
    static int Main(string[] arguments)
    {
        try
        {
            return arguments switch
            {
                ["meta"] => MetaFiles.WriteMissing(),
                ["bench"] => Benchmark.Run(),
                [Isolation.Flag, string type, string method] => Isolation.RunHere(type, method),
                _ => RunTests(arguments),
            };
        }
        catch (Exception error)
        {
            // An unhandled exception would skip every finally, and leave servers running.
            Console.WriteLine(error);
            return 1;
        }
        finally
        {
            Server.StopShared();
            Tools.Scratch.Dispose();
        }
    }

    static int RunTests(string[] words)
    {
        int passed = 0, failed = 0;
        foreach (MethodInfo test in typeof(Program).Assembly.GetTypes().SelectMany(type => type.GetMethods()))
        {
            string name = $"{test.DeclaringType.Name}.{test.Name}";
            if (test.GetCustomAttribute<TestAttribute>() is not { } marked) continue;
            if (words.Length > 0 && !words.Any(word => name.Contains(word, StringComparison.OrdinalIgnoreCase))) continue;
            if (marked.OnlyWith != null && !Tools.Has(marked.OnlyWith) && Environment.GetEnvironmentVariable("CI") == null)
            {
                Console.WriteLine($"not run {name}: {marked.OnlyWith} is not installed");
                continue;
            }
            var took = Stopwatch.StartNew();
            try
            {
                if (marked.Isolated) Isolation.Run(test.CreateDelegate<Action>());
                else test.CreateDelegate<Action>()();
                Console.WriteLine($"ok      {name} ({took.Elapsed.TotalSeconds:0.0} s)");
                passed++;
            }
            catch (SkipException skip) when (Environment.GetEnvironmentVariable("CI") == null)
            {
                Console.WriteLine($"skipped {name}: {skip.Message}");
            }
            catch (Exception error)
            {
                Console.WriteLine($"FAILED  {name}: {error}");
                failed++;
            }
        }
        Console.WriteLine($"{passed} passed, {failed} failed");
        return failed == 0 && passed > 0 ? 0 : 1;
    }
}

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace GazeServer.Studies
{
    /// <summary>One row for each trial.</summary>
    public sealed class ResultTable
    {
        readonly string[] columns;
        readonly List<object[]> rows = new List<object[]>();

        public ResultTable(params string[] columns) => this.columns = columns;

        public int Count => rows.Count;

        public void Add(params object[] cells) => rows.Add(cells);

        /// <summary>A column as numbers, with true as 1. Empty cells are left out.</summary>
        public IEnumerable<double> Column(string name) =>
            rows.Select(row => row[Array.IndexOf(columns, name)]).Where(cell => cell != null)
                .Select(cell => Convert.ToDouble(cell, CultureInfo.InvariantCulture));

        /// <summary>NaN for a column with no values.</summary>
        public double Mean(string name) => Column(name).DefaultIfEmpty(double.NaN).Average();

        public string ToCsv() => string.Concat(rows.Prepend(columns.ToArray<object>()).Select(row => string.Join(",", row.Select(Cell)) + "\n"));

        static string Cell(object value) => value switch
        {
            // The apostrophe keeps a spreadsheet from running text as a formula.
            string text => "\"" + (text.IndexOfAny("=+-@\t\r".ToCharArray()) == 0 ? "'" : "") + text.Replace("\"", "\"\"") + "\"",
            double number => number.ToString("0.######", CultureInfo.InvariantCulture),
            bool flag => flag ? "1" : "0",
            _ => Convert.ToString(value, CultureInfo.InvariantCulture),
        };
    }
}

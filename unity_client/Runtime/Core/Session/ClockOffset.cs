namespace GazeServer
{
    /// <summary>Estimates the server's clock from the quickest recent ping, which queues have disturbed least.</summary>
    internal sealed class ClockOffset
    {
        readonly Ring<(double RoundTripS, double OffsetS)> recent = new Ring<(double, double)>(32);

        public double? RoundTripS => recent.Count > 0 ? recent[recent.Count - 1].RoundTripS : (double?)null;

        public double? OffsetS
        {
            get
            {
                int best = 0;
                for (int at = 1; at < recent.Count; at++)
                    if (recent[at].RoundTripS <= recent[best].RoundTripS) best = at;
                return recent.Count > 0 ? recent[best].OffsetS : (double?)null;
            }
        }

        public void Add(double sentT, double serverT, double arrivedT)
        {
            if (arrivedT >= sentT) recent.Add((arrivedT - sentT, serverT - (sentT + arrivedT) / 2));
        }

        public void Clear() => recent.Clear();
    }
}

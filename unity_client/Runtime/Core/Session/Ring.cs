namespace GazeServer
{
    /// <summary>A queue that never grows: when it is full, the oldest item makes way.</summary>
    internal sealed class Ring<T>
    {
        readonly T[] items;
        int first;

        public Ring(int capacity) => items = new T[capacity];

        public int Count { get; private set; }

        /// <summary>0 is the oldest.</summary>
        public ref T this[int index] => ref items[(first + index) % items.Length];

        public void Add(in T item)
        {
            if (Count == items.Length) TryTake(out _);
            this[Count++] = item;
        }

        public bool TryTake(out T item)
        {
            item = this[0];
            if (Count == 0) return false;
            first = (first + 1) % items.Length;
            Count--;
            return true;
        }

        public void Clear() => Count = 0;
    }
}

// Keeps a GPU busy for about 0.1 ms. With `stores` at 0 it leaves the buffer alone.

kernel void pause(global uint *buffer, int stores)
{
    uint state = 1 + stores;
    for (int i = 0; i < 12000; i++) state = state * state + (state >> 7) + 3;
    if (state % 2 < stores) buffer[0] = state;
}

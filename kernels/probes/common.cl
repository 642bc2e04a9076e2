/* Every probe has one signature, and ends by comparing what it computed with what the host expects.
 * The compiler knows neither the inputs nor that answer, so it has to keep the work. */
#define PROBE(name, data_type)                                                                     \
    kernel void name(global uint *verdict, uint expected, uint rounds, data_type *data, uint a,    \
                     uint b)

/* The host compares the first word with its count of launches; the second must stay 0. */
#define CHECK(result)                                                                              \
    do {                                                                                           \
        if ((result) != expected)                                                                  \
            verdict[1] = 1;                                                                        \
        if (get_global_id(0) == get_global_size(0) - 1)                                            \
            verdict[0]++;                                                                          \
    } while (0)

#define TIMES_4(x) x x x x
#define EACH_OF_8(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)

/* The sum of a vector's components, or of a scalar. */
#define DEFINE_SUM(name, vector, scalar)                                                           \
    uint name(vector value) {                                                                      \
        union {                                                                                    \
            vector whole;                                                                          \
            scalar parts[sizeof(vector) / sizeof(scalar)];                                         \
        } both = {value};                                                                          \
        uint sum = 0;                                                                              \
        for (uint i = 0; i < sizeof(vector) / sizeof(scalar); i++)                                 \
            sum += (uint)both.parts[i];                                                            \
        return sum;                                                                                \
    }

PROBE(nothing, global uint) {
    CHECK(a);
}

/* A round is 320 multiply-adds in 10 independent chains, enough to fill two pipelines of five
 * stages. `a` and `b` are 1, so each chain counts up, exactly. */
#define EACH_CHAIN(f) EACH_OF_8(f) f(8) f(9)
#define START(i) number x##i = (number)(i * b);
#define STEP(i) x##i = mad(x##i, factor, term);
#define ADD(i) +x##i

#define DEFINE_COMPUTE(name, vector, scalar)                                                       \
    DEFINE_SUM(name##_sum, vector, scalar)                                                         \
    PROBE(name, global uint) {                                                                     \
        typedef vector number;                                                                     \
        number factor = (number)a, term = (number)b;                                               \
        EACH_CHAIN(START)                                                                          \
        for (uint round = 0; round < rounds; round++) {                                            \
            TIMES_4(TIMES_4(EACH_CHAIN(STEP) EACH_CHAIN(STEP)))                                    \
        }                                                                                          \
        CHECK(name##_sum(EACH_CHAIN(ADD)));                                                        \
    }

DEFINE_COMPUTE(fp32, FLOATS, float)

#ifdef DOUBLES
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
DEFINE_COMPUTE(fp64, DOUBLES, double)
#endif

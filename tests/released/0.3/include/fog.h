#define DENSITY 0.25

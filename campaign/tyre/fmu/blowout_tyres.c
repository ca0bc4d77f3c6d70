/* FMI 2.0 co-simulation around the generated equations.h.

   The tyres have no state: the outputs follow from the time and the latest inputs, and are computed
   when they are asked for. Define DISABLE_PREFIX when building a shared library. */
#if !defined(DISABLE_PREFIX) && !defined(FMI2_FUNCTION_PREFIX)
#define FMI2_FUNCTION_PREFIX blowout_tyres_
#endif

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fmi2Functions.h"

#include "equations.h"

typedef struct {
    double given[1 + SETTABLE]; /* the time, then the inputs and parameters by value reference */
    double outputs[OUTPUTS];
    int stale;
} State;

typedef struct {
    State state;
    fmi2CallbackFunctions callbacks;
    char name[128];
} Tyres;

static fmi2Status refuse(fmi2Component c, const char *what, const char *why) {
    Tyres *tyres = (Tyres *)c;
    if (tyres->callbacks.logger)
        tyres->callbacks.logger(tyres->callbacks.componentEnvironment, tyres->name, fmi2Error,
                                "logStatusError", "%s %s", what, why);
    return fmi2Error;
}

static fmi2Status move_to(fmi2Component c, double time) {
    State *state = &((Tyres *)c)->state;
    state->given[0] = time;
    state->stale = 1;
    return fmi2OK;
}

/* Life cycle */

FMI2_Export const char *fmi2GetTypesPlatform(void) { return "default"; }
FMI2_Export const char *fmi2GetVersion(void) { return "2.0"; }

FMI2_Export fmi2Status fmi2Reset(fmi2Component c) {
    int i;
    for (i = 0; i < SETTABLE; i++) ((Tyres *)c)->state.given[1 + i] = settable[i].start;
    return move_to(c, 0.0);
}

FMI2_Export fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                                          const fmi2CallbackFunctions *callbacks, fmi2Boolean visible,
                                          fmi2Boolean logging) {
    Tyres *tyres = (Tyres *)calloc(1, sizeof(Tyres));
    if (!tyres) return NULL;
    if (callbacks) memcpy(&tyres->callbacks, callbacks, sizeof *callbacks);
    if (name) strncpy(tyres->name, name, sizeof tyres->name - 1);
    if (type != fmi2CoSimulation || !guid || strcmp(guid, MODEL_GUID) != 0) {
        refuse(tyres, "fmi2Instantiate", "needs co-simulation, and the GUID in this FMU's model description");
        free(tyres);
        return NULL;
    }
    fmi2Reset(tyres);
    return tyres;
}

FMI2_Export void fmi2FreeInstance(fmi2Component c) { free(c); }

FMI2_Export fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t n, const fmi2String kinds[]) {
    return fmi2OK;
}

FMI2_Export fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance,
                                           fmi2Real start, fmi2Boolean has_stop, fmi2Real stop) {
    return move_to(c, start);
}

FMI2_Export fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return fmi2OK; }
FMI2_Export fmi2Status fmi2ExitInitializationMode(fmi2Component c) { return fmi2OK; }
FMI2_Export fmi2Status fmi2Terminate(fmi2Component c) { return fmi2OK; }

FMI2_Export fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean no_rollback) {
    return step >= 0.0 ? move_to(c, time + step) : refuse(c, "the step", "cannot be negative");
}

/* Values */

FMI2_Export fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference vr[], size_t n, const fmi2Real x[]) {
    State *state = &((Tyres *)c)->state;
    size_t i;
    for (i = 0; i < n; i++) {
        if (vr[i] >= SETTABLE) return refuse(c, "fmi2SetReal", "takes only inputs and parameters");
        if (!(x[i] >= settable[vr[i]].least && x[i] <= settable[vr[i]].most))
            return refuse(c, settable[vr[i]].name, "is not a finite number within its range");
        state->given[1 + vr[i]] = x[i];
        state->stale = 1;
    }
    return fmi2OK;
}

FMI2_Export fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference vr[], size_t n, fmi2Real x[]) {
    State *state = &((Tyres *)c)->state;
    size_t i;
    if (state->stale) evaluate(state->given, state->outputs);
    state->stale = 0;
    for (i = 0; i < n; i++) {
        if (vr[i] >= SETTABLE + OUTPUTS) return refuse(c, "fmi2GetReal", "was given an unknown value reference");
        x[i] = vr[i] < SETTABLE ? state->given[1 + vr[i]] : state->outputs[vr[i] - SETTABLE];
    }
    return fmi2OK;
}

#define NO_VARIABLES(function, Type)                                                                      \
    FMI2_Export fmi2Status function(fmi2Component c, const fmi2ValueReference vr[], size_t n, Type x[]) { \
        return n ? refuse(c, "every variable", "is a Real") : fmi2OK;                                     \
    }
NO_VARIABLES(fmi2GetInteger, fmi2Integer)
NO_VARIABLES(fmi2GetBoolean, fmi2Boolean)
NO_VARIABLES(fmi2GetString, fmi2String)
NO_VARIABLES(fmi2SetInteger, const fmi2Integer)
NO_VARIABLES(fmi2SetBoolean, const fmi2Boolean)
NO_VARIABLES(fmi2SetString, const fmi2String)

/* Rolling back, for masters that iterate */

FMI2_Export fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *saved) {
    if (!*saved) *saved = malloc(sizeof(State));
    if (!*saved) return refuse(c, "fmi2GetFMUstate", "is out of memory");
    *(State *)*saved = ((Tyres *)c)->state;
    return fmi2OK;
}

FMI2_Export fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate saved) {
    ((Tyres *)c)->state = *(State *)saved;
    return fmi2OK;
}

FMI2_Export fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *saved) {
    free(*saved);
    *saved = NULL;
    return fmi2OK;
}

/* The standard requires the rest to exist, though the model description offers none of them. */

#define NOT_OFFERED(function, ...) \
    FMI2_Export fmi2Status function(__VA_ARGS__) { return refuse(c, #function, "is not supported"); }
NOT_OFFERED(fmi2SerializedFMUstateSize, fmi2Component c, fmi2FMUstate saved, size_t *size)
NOT_OFFERED(fmi2SerializeFMUstate, fmi2Component c, fmi2FMUstate saved, fmi2Byte bytes[], size_t size)
NOT_OFFERED(fmi2DeSerializeFMUstate, fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *saved)
NOT_OFFERED(fmi2GetDirectionalDerivative, fmi2Component c, const fmi2ValueReference of[], size_t n,
            const fmi2ValueReference by[], size_t m, const fmi2Real direction[], fmi2Real x[])
NOT_OFFERED(fmi2SetRealInputDerivatives, fmi2Component c, const fmi2ValueReference vr[], size_t n,
            const fmi2Integer order[], const fmi2Real x[])
NOT_OFFERED(fmi2GetRealOutputDerivatives, fmi2Component c, const fmi2ValueReference vr[], size_t n,
            const fmi2Integer order[], fmi2Real x[])
NOT_OFFERED(fmi2CancelStep, fmi2Component c)

#define NO_STATUS(function, Type) \
    FMI2_Export fmi2Status function(fmi2Component c, const fmi2StatusKind kind, Type *x) { return fmi2Discard; }
NO_STATUS(fmi2GetStatus, fmi2Status)
NO_STATUS(fmi2GetRealStatus, fmi2Real)
NO_STATUS(fmi2GetIntegerStatus, fmi2Integer)
NO_STATUS(fmi2GetBooleanStatus, fmi2Boolean)
NO_STATUS(fmi2GetStringStatus, fmi2String)

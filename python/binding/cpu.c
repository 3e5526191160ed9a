/* scanbench._cpu: sb_cpu_scan on NumPy arrays. NumPy's rules are applied in _arrays.py, and this
 * only makes sure that no call reaches outside its arrays. It reads them through the array
 * interface, so one build serves every NumPy and every Python from 3.9. */
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include <errno.h>
#include <scanbench/cpu_scan.h>
#include <stdbool.h>

#include "in_order.h"

/* What `__array_struct__` holds, as NumPy documents it. */
typedef struct array_interface {
    int two, dimensions;
    char kind;
    int item_bytes, flags;
    Py_intptr_t *shape, *strides;
    void *data;
} array_interface;

enum { CONTIGUOUS = 0x1, NOT_SWAPPED = 0x200, WRITEABLE = 0x400 };

/* Below this, handing the GIL to another thread costs more than the scan. NumPy draws the same
 * line. */
enum { BRIEF_ITEMS = 500 };

enum { IN, OUT, INIT, TOTAL, OFFSETS, FACTORS, KEYS, ARRAYS };

typedef struct array {
    void *data;
    size_t bytes, item_bytes;
} array;

/* The data stay where they are for as long as the call's arguments hold the object. */
static bool read_array(PyObject *object, bool written, array *found) {
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("__array_struct__"))) return false;
    PyObject *capsule = PyObject_GetAttr(object, name);
    if (!capsule) return false;
    const array_interface *a = PyCapsule_GetPointer(capsule, NULL);
    const int needed = CONTIGUOUS | NOT_SWAPPED | (written ? WRITEABLE : 0);
    const bool usable = a && (a->flags & needed) == needed;
    if (usable) {
        *found = (array){a->data, a->item_bytes, a->item_bytes};
        for (int d = 0; d < a->dimensions; d++) found->bytes *= a->shape[d];
    } else if (a) {
        PyErr_SetString(PyExc_ValueError, "an array is not contiguous, native or writeable");
    }
    Py_DECREF(capsule);
    return usable;
}

/* Gives the call its arrays, and says whether their sizes agree. */
static bool attach(sb_call *call, const array *a) {
    const size_t in_bytes = sb_item_bytes(call), out_bytes = sb_out_item_bytes(call);
    if (!in_bytes || !out_bytes) return false;
    call->count = a[IN].bytes / in_bytes;
    call->in = a[IN].data;
    call->out = a[OUT].data;
    call->init = a[INIT].data;
    call->total = a[TOTAL].data;
    call->segment_offsets = a[OFFSETS].data;
    call->segment_count = call->segment_offsets ? a[OFFSETS].bytes / sizeof(uint64_t) - 1 : 0;
    call->factors = a[FACTORS].data;
    call->keys = a[KEYS].data;
    call->key_bytes = a[KEYS].item_bytes;
    call->features |= (call->init ? SB_INIT : 0) | (call->total ? SB_TOTAL : 0) |
                      (call->segment_offsets ? SB_SEGMENTS : 0) | (call->keys ? SB_KEYS : 0);
    return a[OUT].bytes == call->count * out_bytes && (!call->init || a[INIT].bytes == out_bytes) &&
           (!call->total || a[TOTAL].bytes == out_bytes) &&
           (!call->factors || a[FACTORS].bytes == a[IN].bytes) &&
           a[KEYS].bytes == call->count * call->key_bytes;
}

/* A program that scans only small arrays starts no threads, and one that may start none does
 * without. The GIL guards the pools, which last as long as the process and work in its children. */
static int find_pool(const sb_call *call, sb_cpu_pool **pool) {
    static sb_cpu_pool *alone, *threaded;
    const bool large =
        call->threads != 1 && call->count * sb_out_item_bytes(call) >= SB_CPU_THREADED_BYTES;
    const bool has_threads = large && (threaded || sb_cpu_create(0, &threaded) == 0);
    const int error = has_threads || alone ? 0 : sb_cpu_create(1, &alone);
    *pool = has_threads ? threaded : alone;
    return error;
}

static int scan_without_gil(sb_cpu_pool *pool, sb_call *call) {
    if (call->op & MULTIPLYING_OPS && !sb_cpu_fault(call) && needs_its_order(call)) {
        scan_in_order(call);
        return 0;
    }
    const int error = sb_cpu_scan(pool, call);
    if (error != EAGAIN) return error;
    call->threads = 1;
    return sb_cpu_scan(pool, call);
}

static PyObject *run(sb_call *call) {
    sb_cpu_pool *pool;
    int error = find_pool(call, &pool);
    if (!error) {
        PyThreadState *state = call->count > BRIEF_ITEMS ? PyEval_SaveThread() : NULL;
        error = scan_without_gil(pool, call);
        if (state) PyEval_RestoreThread(state);
    }
    if (!error) Py_RETURN_NONE;
    if (error == ENOMEM) return PyErr_NoMemory();
    const char *fault = sb_cpu_fault(call);
    if (fault) return PyErr_Format(PyExc_ValueError, "%s", fault);
    errno = error;
    return PyErr_SetFromErrno(PyExc_OSError);
}

static PyObject *scan(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *objects[ARRAYS] = {0};
    sb_call call = {.struct_size = sizeof call, .op = SB_SUM};
    unsigned out_type;
    Py_ssize_t row_length = 0, row_stride = 0;
    int exclusive = 0, reverse = 0;
    if (!PyArg_ParseTuple(arguments, "OOII|nnIppIOOOOO", &objects[IN], &objects[OUT], &call.type,
                          &out_type, &row_length, &row_stride, &call.op, &exclusive, &reverse,
                          &call.threads, &objects[INIT], &objects[TOTAL], &objects[OFFSETS],
                          &objects[FACTORS], &objects[KEYS]))
        return NULL;
    call.mode = exclusive ? SB_EXCLUSIVE : SB_INCLUSIVE;
    call.out_type = out_type == call.type ? 0 : out_type;
    call.row_length = row_length;
    call.row_stride = row_stride;
    call.features =
        (reverse ? SB_REVERSE : 0) | (call.out_type ? SB_WIDEN : 0) | (row_length ? SB_ROWS : 0);

    array arrays[ARRAYS] = {0};
    for (int i = 0; i < ARRAYS; i++)
        if (objects[i] && objects[i] != Py_None &&
            !read_array(objects[i], i == OUT || i == TOTAL, &arrays[i]))
            return NULL;
    if (!attach(&call, arrays))
        return PyErr_Format(PyExc_ValueError, "the arrays' sizes do not agree with their types");
    return run(&call);
}

/* {NumPy's name: (the type's bit, its accumulator's name, the bits that it widens to)} */
static PyObject *types(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyObject *table = PyDict_New();
    for (uint32_t type = 1; table && sb_type_of(type); type *= 2) {
        unsigned wider = 0;
        for (uint32_t other = 1; sb_type_of(other); other *= 2)
            wider |= sb_widens(type, other) ? other : 0;
        const sb_type_info *info = sb_type_of(type);
        PyObject *entry = Py_BuildValue("IsI", type, sb_type_of(info->accumulator)->dtype, wider);
        if (!entry || PyDict_SetItemString(table, info->dtype, entry) != 0) Py_CLEAR(table);
        Py_XDECREF(entry);
    }
    return table;
}

static PyObject *operators(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("{sisisisisisisi}", "sum", SB_SUM, "min", SB_MIN, "max", SB_MAX, "product",
                         SB_PRODUCT, "logsumexp", SB_LOGSUMEXP, "recurrence", SB_RECURRENCE,
                         "affine", SB_AFFINE);
}

PyMODINIT_FUNC PyInit__cpu(void) {
    static PyMethodDef methods[] = {{"scan", scan, METH_VARARGS, NULL},
                                    {"types", types, METH_NOARGS, NULL},
                                    {"operators", operators, METH_NOARGS, NULL},
                                    {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "scanbench._cpu", .m_size = -1,
                                 .m_methods = methods};
    return PyModule_Create(&module);
}

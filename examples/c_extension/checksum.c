/* Adler-32, as a Python extension. pyproject.toml says how to build it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

static PyObject *adler32(PyObject *module, PyObject *data) {
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    const unsigned char *bytes = view.buf;
    uint32_t sum = 1, sum_of_sums = 0;
    for (Py_ssize_t i = 0; i < view.len; i++) {
        sum = (sum + bytes[i]) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
    PyBuffer_Release(&view);
    return PyLong_FromUnsignedLong(sum_of_sums << 16 | sum);
}

static PyMethodDef methods[] = {
    {"adler32", adler32, METH_O, "The Adler-32 checksum of some bytes."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "checksum", .m_methods = methods};

PyMODINIT_FUNC PyInit_checksum(void) { return PyModuleDef_Init(&definition); }

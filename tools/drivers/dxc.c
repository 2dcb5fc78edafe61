/* A command line for dxcompiler.dll, which holds DXC's compiler and its parser of options.
 *
 * It does the part of dxc.exe that the library leaves out: it reads the source, prints the
 * messages and writes the result. It takes Linux paths, since it runs under Wine.
 */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

/* The interfaces of dxcapi.h, down to the last method that is used here. */
typedef struct Blob {
    struct {
        void *unknown[3];
        void *(*GetBufferPointer)(struct Blob *);
        size_t (*GetBufferSize)(struct Blob *);
    } *methods;
} Blob;

typedef struct Result {
    struct {
        void *unknown[3];
        HRESULT (*GetStatus)(struct Result *, HRESULT *);
        HRESULT (*GetResult)(struct Result *, Blob **);
        HRESULT (*GetErrorBuffer)(struct Result *, Blob **);
    } *methods;
} Result;

typedef struct Utils {
    struct {
        void *unknown[3], *blob_makers[4];
        HRESULT (*LoadFile)(struct Utils *, const wchar_t *, UINT32 *, Blob **);
        void *CreateReadOnlyStreamFromBlob;
        HRESULT (*CreateDefaultIncludeHandler)(struct Utils *, void **);
    } *methods;
} Utils;

typedef struct {
    const void *start;
    size_t size;
    UINT encoding;
} Buffer;

typedef struct Compiler {
    struct {
        void *unknown[3];
        HRESULT (*Compile)(struct Compiler *, const Buffer *, wchar_t **, UINT32, void *,
                           const GUID *, Result **);
    } *methods;
} Compiler;

typedef HRESULT (*CreateInstance)(const GUID *, const GUID *, void *);

static void fail(const char *problem, const wchar_t *subject) {
    fprintf(stderr, "dxc failed : %s%ls\n", problem, subject);
    exit(1);
}

static GUID guid(const wchar_t *text) {
    GUID parsed;
    unsigned char *tail = parsed.Data4;
    swscanf(text, L"%8lx-%4hx-%4hx", &parsed.Data1, &parsed.Data2, &parsed.Data3);
    unsigned long long bits = wcstoull(text + 19, NULL, 16) << 48 | wcstoull(text + 24, NULL, 16);
    for (int byte = 0; byte < 8; byte++) tail[byte] = bits >> (56 - 8 * byte);
    return parsed;
}

static void *create(const wchar_t *class_id, const wchar_t *interface_id) {
    HMODULE library = LoadLibraryW(L"dxcompiler.dll");
    CreateInstance make = (CreateInstance)(void *)GetProcAddress(library, "DxcCreateInstance");
    GUID ids[] = {guid(class_id), guid(interface_id)};
    void *object;
    if (!make || FAILED(make(&ids[0], &ids[1], &object))) fail("cannot load ", L"dxcompiler.dll");
    return object;
}

static BOOL is_option(const wchar_t *argument, const wchar_t *prefix) {
    return (*argument == '-' || *argument == '/') && !wcsncmp(argument + 1, prefix, wcslen(prefix));
}

static BOOL is_file(const wchar_t *path) {
    return !(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY);
}

static void write_blob(Blob *blob, FILE *file, BOOL is_text) {
    const char *start = blob->methods->GetBufferPointer(blob);
    size_t size = blob->methods->GetBufferSize(blob);
    fwrite(start, 1, is_text && size ? strnlen(start, size) : size, file);
    fflush(file);
}

int wmain(int count, wchar_t **arguments) {
    const wchar_t *source = NULL, *object_file = NULL, *text_file = NULL;
    BOOL makes_text = FALSE;
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    for (int index = 1; index < count; index++) {
        wchar_t *argument = arguments[index];
        if (!wcscmp(argument, L"--version")) return puts("dxcompiler.dll: " VERSION) < 0;
        if (is_file(argument)) {
            if (*argument == '/') { /* DXC would take it for an option. */
                arguments[index] = calloc(wcslen(argument) + 3, sizeof *argument);
                wcscat(wcscpy(arguments[index], L"Z:"), argument);
            }
            source = arguments[index];
        } else if (is_option(argument, L"F") && wcslen(argument) >= 3) {
            const wchar_t *path = argument[3] ? argument + 3 : arguments[++index];
            if (argument[2] == 'o') object_file = path;
            if (argument[2] == 'i') text_file = path;
        } else if (!wcscmp(argument, L"-P") || !wcscmp(argument, L"-M")) {
            makes_text = TRUE;
        }
    }
    if (!source) fail("no argument names a file", L"");

    Utils *utils = create(L"6245d6af-66e0-48fd-80b4-4d271796748c",
                          L"4605c4cb-2019-492a-ada4-65f20bb7d67f");
    Compiler *compiler = create(L"73e22d93-e6ce-47f3-b5bf-f0664f39c1b0",
                                L"228b4687-5a6a-4730-900c-9702b2203f54");
    GUID result_id = guid(L"58346cda-dde7-4497-9461-6f87af5e0659");
    Blob *text, *messages, *product;
    void *includes;
    Result *result;
    HRESULT status;
    if (FAILED(utils->methods->LoadFile(utils, source, NULL, &text))) fail("cannot read ", source);
    utils->methods->CreateDefaultIncludeHandler(utils, &includes);
    Buffer buffer = {text->methods->GetBufferPointer(text), text->methods->GetBufferSize(text), 0};
    if (FAILED(compiler->methods->Compile(compiler, &buffer, arguments + 1, count - 1, includes,
                                          &result_id, &result)))
        fail("cannot compile ", source);

    if (SUCCEEDED(result->methods->GetErrorBuffer(result, &messages)) && messages)
        write_blob(messages, stderr, TRUE);
    result->methods->GetStatus(result, &status);
    if (FAILED(status)) return 5;

    const wchar_t *path = makes_text ? text_file : object_file;
    if (!path && !makes_text) return 0;
    FILE *file = path ? _wfopen(path, L"wb") : stdout;
    if (!file) fail("cannot write ", path);
    if (SUCCEEDED(result->methods->GetResult(result, &product)) && product)
        write_blob(product, file, makes_text);
    return 0;
}

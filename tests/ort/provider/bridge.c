/* Makes the test provider a provider bridge. A real Provider is a C++ object from ONNX Runtime's
 * internals; this one can only be initialised and shut down, so it creates no session. */
static void do_nothing(void) {}

__attribute__((visibility("default"))) void* GetProvider(void) {
  enum { slots = 64 };
  static void (*table[slots])(void);
  static void* provider = table;
  for (int i = 0; i < slots; ++i) table[i] = do_nothing;
  return &provider;
}

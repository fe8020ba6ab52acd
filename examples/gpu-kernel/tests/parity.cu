// Runs the kernel beside a reference on the host, and leaves junit.xml and both arrays in $GRADELINE_RESULTS.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "kernels/axpy.cuh"

using Values = std::vector<float>;

constexpr float kScale = 1.5f;

struct Case {
  std::string name;
  int length;
};

// The error's name is what lets a runner tell a memory fault from a missing device.
void check(GPU(Error_t) status) {
  if (status == GPU(Success)) return;
  std::fprintf(stderr, "%s: %s\n", GPU(GetErrorName)(status), GPU(GetErrorString)(status));
  std::exit(1);
}

// The same in every run: a reference that differs from the base's counts as moved.
Values input(int length, int period) {
  Values values(length);
  for (int i = 0; i < length; ++i) values[i] = static_cast<float>(i % period + 1) / period;
  return values;
}

float* to_device(const Values& values) {
  void* memory = nullptr;
  check(GPU(Malloc)(&memory, values.size() * sizeof(float)));
  check(GPU(Memcpy)(memory, values.data(), values.size() * sizeof(float), GPU(MemcpyHostToDevice)));
  return static_cast<float*>(memory);
}

Values on_gpu(const Values& x, Values y) {
  float* device_x = to_device(x);
  float* device_y = to_device(y);
  axpy(kScale, device_x, device_y, static_cast<int>(x.size()));
  check(GPU(GetLastError)());
  check(GPU(DeviceSynchronize)());
  check(GPU(Memcpy)(y.data(), device_y, y.size() * sizeof(float), GPU(MemcpyDeviceToHost)));
  check(GPU(Free)(device_x));
  check(GPU(Free)(device_y));
  return y;
}

Values on_host(const Values& x, Values y) {
  for (size_t i = 0; i < y.size(); ++i) y[i] = static_cast<float>(static_cast<double>(kScale) * x[i] + y[i]);
  return y;
}

int count_wrong(const Values& actual, const Values& expected) {
  int wrong = 0;
  for (size_t i = 0; i < actual.size(); ++i) wrong += !(std::fabs(actual[i] - expected[i]) <= 1e-5f);
  return wrong;
}

// Version 1.0 of the .npy format: 10 bytes, then a header that is padded to 118.
void save_npy(const std::string& path, const Values& values) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + std::to_string(values.size()) + ",)}";
  header.resize(117, ' ');
  std::ofstream file(path, std::ios::binary);
  file.write("\x93NUMPY\x01\x00\x76\x00", 10);
  file << header << '\n';
  file.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

int main() {
  const char* folder = std::getenv("GRADELINE_RESULTS");
  const std::string results = folder ? folder : "build";
  const Case cases[] = {{"whole_tiles", 4096}, {"tail_tile", 5000}};

  std::string xml = "<testsuite name=\"axpy\">\n";
  bool failed = false;
  for (const Case& one : cases) {
    const Values x = input(one.length, 997), y = input(one.length, 13);
    const Values actual = on_gpu(x, y), expected = on_host(x, y);
    save_npy(results + "/" + one.name + ".actual.npy", actual);
    save_npy(results + "/" + one.name + ".expected.npy", expected);

    const int wrong = count_wrong(actual, expected);
    const std::string summary = std::to_string(wrong) + " of " + std::to_string(one.length) + " elements are wrong";
    std::printf("%s: %s\n", one.name.c_str(), summary.c_str());
    xml += "  <testcase classname=\"axpy\" name=\"" + one.name + "\">";
    if (wrong) xml += "<failure message=\"" + summary + "\"/>";
    xml += "</testcase>\n";
    failed = failed || wrong;
  }
  std::ofstream(results + "/junit.xml") << xml << "</testsuite>\n";
  return failed;
}

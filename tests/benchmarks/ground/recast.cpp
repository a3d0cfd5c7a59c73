// Times Recast from triangles to regions, and prints the best of three tries in seconds, with the
// number of walkable spans. The arguments are a file of 32-bit floats, nine to a triangle, and the
// cell size. The walker is the one in ground.rs.
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr float CELL_HEIGHT = 0.025f;

int walkable_spans(const std::vector<float>& points, const std::vector<int>& corners, float cell) {
    const int count = static_cast<int>(corners.size());
    const int height = static_cast<int>(1.8f / CELL_HEIGHT);
    const int climb = static_cast<int>(0.35f / CELL_HEIGHT);
    float min[3], max[3];
    int width = 0, depth = 0;
    rcCalcBounds(points.data(), count, min, max);
    rcCalcGridSize(min, max, cell, &width, &depth);

    rcContext context(false);
    rcHeightfield* solids = rcAllocHeightfield();
    rcCompactHeightfield* open = rcAllocCompactHeightfield();
    std::vector<unsigned char> areas(corners.size() / 3);
    rcCreateHeightfield(&context, *solids, width, depth, min, max, cell, CELL_HEIGHT);
    rcMarkWalkableTriangles(&context, 45, points.data(), count, corners.data(), count / 3, areas.data());
    rcRasterizeTriangles(&context, points.data(), areas.data(), count / 3, *solids, 2);
    rcFilterLowHangingWalkableObstacles(&context, climb, *solids);
    rcFilterWalkableLowHeightSpans(&context, height, *solids);
    rcBuildCompactHeightfield(&context, height, climb, *solids, *open);
    rcErodeWalkableArea(&context, static_cast<int>(std::lround(0.35f / cell)), *open);
    rcBuildDistanceField(&context, *open);
    // This is the quickest of its ways to make regions.
    rcBuildRegionsMonotone(&context, *open, 0, 0, 0);
    const auto is_walkable = [](unsigned char area) { return area != RC_NULL_AREA; };
    const int spans = static_cast<int>(std::count_if(open->areas, open->areas + open->spanCount, is_walkable));
    rcFreeHeightField(solids);
    rcFreeCompactHeightfield(open);
    return spans;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    std::ifstream file(argv[1], std::ios::binary | std::ios::ate);
    const std::streamsize bytes = file.tellg();
    std::vector<float> points(static_cast<size_t>(bytes) / sizeof(float));
    file.seekg(0).read(reinterpret_cast<char*>(points.data()), bytes);
    std::vector<int> corners(points.size() / 3);
    std::iota(corners.begin(), corners.end(), 0);

    double best = INFINITY;
    int spans = 0;
    for (int trial = 0; trial < 3; ++trial) {
        const auto started = std::chrono::steady_clock::now();
        spans = walkable_spans(points, corners, std::stof(argv[2]));
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
    }
    std::printf("%f %d\n", best, spans);
}
